package check

func haChecks() []Check { return nil }
