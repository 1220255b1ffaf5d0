package check

func cephChecks() []Check { return nil }
