package transport

import "github.com/ibscript/ibscript/stdlib/internal/nccl"

// followGrants shows the tracker of NCCL a request that is seen for the first time.
func (t *tracking) followGrants(f *flow, p *packet, at int64) {
	if t.nccl == nil || f.unreliable {
		return
	}
	if f.nccl == nil {
		if p.role.op != Write {
			return
		}
		f.nccl = nccl.NewFlow(f.key.Path, f.key.qp, at)
	}
	f.nccl.Count(at)
	switch {
	case p.role.op != Write:
	case p.event != nil && p.reader.grant != nil:
		t.nccl.Grant(f.nccl, at, p.reader.grant, p.event)
	default:
		t.nccl.Write(f.nccl, nccl.Write{
			PSN: at, Frame: p.frame, VA: p.va, Key: p.rKey, Length: p.size,
			Addressed: p.role.starts && !p.cut, Immediate: p.role.ends && !p.role.plainWrite,
		})
	}
	t.scheduleTransfers()
}

// acknowledgeGrants takes a flow's PSNs below end as received.
func (t *tracking) acknowledgeGrants(f *flow, end int64, p *packet) {
	t.nccl.Acknowledge(f.nccl, end, p.frame)
	t.scheduleTransfers()
}

// endGrants ends the transfers that a flow has granted or carried.
func (t *tracking) endGrants(f *flow) {
	back := t.directions.along(f.key.Reversed())
	t.nccl.End(f.nccl, nccl.View{
		Lossy:    t.lossy && !t.Lossless || AdmitsLoss(t.feed) || t.isSampled() || t.OneWay || back == nil && !t.Exact,
		Unpaired: f.peer == nil,
		Until:    t.activeUntil(f.conn),
	})
	f.nccl = nil
	t.scheduleTransfers()
}

func (t *tracking) scheduleTransfers() {
	if t.nccl.HasEvents() {
		t.schedule()
	}
}
