package stats

// dropTimes leaves out of the report of a dump with no times all that is measured in time.
func (r *Report) dropTimes() {
	r.Notes = append(r.Notes, "the dump has no times, so there are no rates, latencies or plots")
	r.Rates, r.Directions, r.Plots, r.Causes, r.Stalls = nil, nil, nil, []Cause{}, []Stall{}
	for i := range r.Commands {
		c := &r.Commands[i]
		c.Latency, c.Split, c.Slowest = nil, nil, []SlowCommand{}
		for _, rows := range [][]CommandRow{c.Queues.Rows, c.Opcodes.Rows} {
			for j := range rows {
				rows[j].Latency, rows[j].Split = nil, nil
			}
		}
	}
}
