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

	get(v, "verdict", describeVerdict)
	get(v, "findings", listFindings)
	get(v, "overview", describeOverview)
	get(v, "moment", findMoment)
	get(v, "plots", listPlots)
	get(v, "plot", drawPlot)
	get(v, "stats", describeStatistics)
	get(v, "markers", v.listMarkers)
	post(v, "markers", v.changeMarker)
	get(v, "between", timeBetween)
	get(v, "export-summary", v.describeExport)
	download(v, "export", v.serveExport)
}
