package collector

func healthCollectors() []collector { return nil }
