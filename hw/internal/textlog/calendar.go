package textlog

const (
	february, december = 1, 11
	microsPerDay       = 86_400e6
	// A log has no year. It is put in 1971, which leaves room for a straggler from the year before.
	firstYear = 365
	// lastDay keeps a time within what nanoseconds can count.
	lastDay = 100_000
	// longestStepBack is the most days by which a date may go back and stay in its year.
	longestStepBack = 30
)

var (
	monthDays  = [12]int64{31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}
	daysBefore = [12]int64{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334}
)

// stamp is a time of some year.
type stamp struct {
	month       int // from 0
	day, micros int64
}

// ordinal counts the days since January 1 in a year that is not leap.
func (s stamp) ordinal() int64 { return daysBefore[s.month] + s.day - 1 }

// calendar turns stamps into times. A year is leap only if the log shows its February 29.
type calendar struct {
	newYear int64 // in days since 1970
	leapDay int64 // 1 in a leap year
	last    stamp
}

func newCalendar(first stamp) calendar { return calendar{newYear: firstYear, last: first} }

// time returns nanoseconds since 1970.
func (c *calendar) time(s stamp) int64 {
	switch step := s.ordinal() - c.last.ordinal(); {
	case step < -longestStepBack:
		c.newYear, c.leapDay = c.newYear+365+c.leapDay, 0
	case step == daysBefore[december]+30: // December 31, written after January 1
		c.newYear, c.leapDay = c.newYear-365, 0
	}
	if s.month == february && s.day == 29 && c.leapDay == 0 {
		c.leapDay = 1
		if c.last.month > february && c.last.ordinal()-s.ordinal() <= longestStepBack {
			c.newYear-- // March has its times already
		}
	}
	c.last = s
	day := c.newYear + s.ordinal()
	if s.month > february {
		day += c.leapDay
	}
	return (min(max(day, 0), lastDay)*microsPerDay + s.micros) * 1000
}
