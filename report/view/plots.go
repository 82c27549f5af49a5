package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/report/internal/web"
	"github.com/ibscript/ibscript/report/stats"
)

const plotSteps = 500

// A plotOffer names what can be plotted: "rate:N", "summary:N", "latency:KIND" or "psn:CONNECTION".
type plotOffer struct {
	ID    string   `json:"id"`
	Group string   `json:"group"`
	Title web.Text `json:"title"`
}

type plotMenu struct {
	From   int64       `json:"from"`
	To     int64       `json:"to"`
	Offers []plotOffer `json:"offers"`
	// OfFrame is the offer for the connection of the frame that the call names, if it has one.
	OfFrame string `json:"ofFrame"`
}

func listPlots(c *call) (plotMenu, error) {
	menu, r := plotMenu{Offers: []plotOffer{}}, c.statistics
	if r == nil || r.File.Untimed {
		return menu, nil
	}
	menu.From, menu.To = c.times()
	if r.Rates != nil && r.File.Frames > 0 {
		menu.Offers = append(menu.Offers, plotOffer{"rate:0", "Traffic", "Throughput"}, plotOffer{"rate:1", "Traffic", "Packet rate"})
	}
	for i, plot := range web.SummaryPlots(r) {
		menu.Offers = append(menu.Offers, plotOffer{fmt.Sprint("summary:", i), "What held it back", plot.Title})
	}
	for _, l := range r.Latency {
		menu.Offers = append(menu.Offers, plotOffer{"latency:" + l.Kind, "Latency", web.Text(l.Label + " latency")})
	}
	if r.Connections == nil {
		return menu, nil
	}
	for _, connection := range r.Connections.Rows {
		menu.Offers = append(menu.Offers, offerOf(connection))
	}
	if c.text("frame") == "" {
		return menu, nil
	}
	id, err := c.connectionOfFrame()
	if id >= 0 {
		offer := offerOf(c.connection(id))
		menu.OfFrame = offer.ID
		if !slices.Contains(menu.Offers, offer) {
			menu.Offers = append(menu.Offers, offer)
		}
	}
	return menu, err
}

func offerOf(c stats.Connection) plotOffer {
	return plotOffer{fmt.Sprint("psn:", c.ID), "PSNs of a connection", web.Text(fmt.Sprintf("PSNs of %d: %s – %s", c.ID, c.A, c.B))}
}

// connectionOfFrame returns -1 for none. A frame of a handshake, or a damaged one, takes that of its neighbours in its conversation.
func (c *call) connectionOfFrame() (int, error) {
	frame, err := c.frame()
	if err != nil {
		return -1, err
	}
	const near = 16
	id, exprErr := c.trace.Program().Expr(lang.Plain("plot", "conn.id"))
	conversation, conversationErr := c.trace.Conversation(frame)
	after, afterErr := c.trace.After(conversation, frame-1, near)
	before, beforeErr := c.trace.Before(conversation, frame, near)
	if err := cmp.Or(exprErr, conversationErr, afterErr, beforeErr); err != nil {
		return -1, err
	}
	for _, frame := range append(after, before...) {
		p, err := c.trace.Packet(frame)
		if err != nil {
			return -1, err
		}
		if value := id.Getter().First(p); value.State == lang.Known {
			return int(value.Num), nil
		}
	}
	return -1, nil
}

// connection also serves for one that the statistics do not list, and whose ends they therefore do not name.
func (c *call) connection(id int) stats.Connection {
	if listed := c.statistics.Connections; listed != nil {
		if at := slices.IndexFunc(listed.Rows, func(row stats.Connection) bool { return row.ID == id }); at >= 0 {
			return listed.Rows[at]
		}
	}
	return stats.Connection{ID: id, A: "the first end", B: "the second end"}
}

// A drawing is a stretch of time of one offer. A connection has a plot for each direction.
type drawing struct {
	Plots []web.Plot `json:"plots"`
	Marks []plotMark `json:"marks"`
	Note  string     `json:"note"`
}

func drawPlot(c *call) (drawing, error) {
	if c.statistics == nil {
		return drawing{}, refuse("there are plots once the whole capture has been read")
	}
	start, end := c.times()
	from, fromErr := c.time("from", start)
	to, toErr := c.time("to", end)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return drawing{}, err
	}
	zoom, err := c.statistics.Zoom(c.trace, from, to, plotSteps)
	if err != nil {
		return drawing{}, refusal{err}
	}
	d := drawing{Plots: []web.Plot{}, Marks: []plotMark{}}
	kind, which, _ := strings.Cut(c.text("plot"), ":")
	n, _ := strconv.Atoi(which)
	switch {
	case kind == "rate" && (n == 0 || n == 1):
		err = d.addRate(c, zoom, n)
	case kind == "summary":
		err = d.addSummary(c, n)
	case kind == "latency":
		err = d.addLatency(c, zoom, which)
	case kind == "psn" && n >= 0:
		err = d.addPSNs(c, zoom, n)
	default:
		err = refuse("there is no plot %q", c.text("plot"))
	}
	if err != nil || len(d.Plots) == 0 {
		return d, err
	}
	err = d.addFindings(c, zoom)
	if err == nil && kind == "psn" {
		err = d.keepConversation(c)
	}
	return d, err
}

func (d *drawing) addRate(c *call, zoom *stats.Zoom, which int) error {
	rates, err := zoom.Rates(c.ctx)
	plots := web.RatePlots(rates)
	if len(plots) <= which {
		return err
	}
	d.Plots = plots[which : which+1]
	if zoom.Last < c.trace.Len() { // the traffic goes on, so the line must not end in a drop
		for _, s := range d.Plots[0].Series {
			s.Y[len(s.Y)-1] = s.Y[len(s.Y)-2]
		}
	}
	return nil
}

// addSummary gives the same points for every zoom.
func (d *drawing) addSummary(c *call, which int) error {
	plots := web.SummaryPlots(c.statistics)
	if which < 0 || which >= len(plots) {
		return refuse("there is no plot %q", c.text("plot"))
	}
	d.Plots = plots[which : which+1]
	return nil
}

func (d *drawing) addLatency(c *call, zoom *stats.Zoom, kind string) error {
	latency, err := zoom.Latency(c.ctx, kind)
	if len(latency.Time) > 0 {
		d.Plots = append(d.Plots, web.LatencyPlot(latency))
	}
	return err
}

func (d *drawing) addPSNs(c *call, zoom *stats.Zoom, connection int) error {
	psns, err := zoom.PSNs(c.ctx, c.connection(connection))
	for _, direction := range psns.Directions {
		plot := web.PSNPlot(psns, direction)
		plot.Title = web.Text("Requests of " + direction.Requester) // the menu names the connection
		d.Plots = append(d.Plots, plot)
	}
	return err
}

// time reads nanoseconds since the first frame.
func (c *call) time(name string, fallback int64) (int64, error) {
	if c.text(name) == "" {
		return fallback, nil
	}
	n, err := strconv.ParseInt(c.text(name), 10, 64)
	if err != nil {
		return 0, refuse("%s is %q, which is not a number of nanoseconds", name, c.text(name))
	}
	return n, nil
}
