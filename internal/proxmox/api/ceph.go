package api

func cephParts() table { return table{} }
