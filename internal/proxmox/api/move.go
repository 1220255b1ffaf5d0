package api

func moveParts() table { return table{} }
