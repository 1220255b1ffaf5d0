package pmxcfs

func systemParts() []part { return nil }
