package view

func (v *Viewer) addRoutes() {
	v.routes.HandleFunc("GET /{$}", servePage)
	v.routes.HandleFunc("GET /api/status", v.serveStatus)
	get(v, "rows", listRows)
	get(v, "members", listMembers)
	get(v, "detail", describeEvent)
	get(v, "ladder", drawLadder)
	get(v, "check", checkCondition)
	get(v, "complete", completeCondition)
	get(v, "find", findRow)
	get(v, "place", findPlace)
	post(v, "stop", stopSearch)
	post(v, "forget", forgetSearch)
}
