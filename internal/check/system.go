package check

func systemChecks() []Check { return nil }
