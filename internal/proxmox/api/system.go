package api

func systemParts() table { return table{} }
