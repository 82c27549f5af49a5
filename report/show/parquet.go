package show

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime"
)

// Rows go to the library in batches, and it holds a group of them in memory. Each ends at so many rows or bytes.
const (
	batchRows, batchBytes = 1 << 10, 1 << 20
	groupRows, groupBytes = 1 << 18, 32 << 20
)

// ParquetWriter is the [runtime.Consumer] that writes [Options.Fields] as a Parquet file. It serves one run.
type ParquetWriter struct {
	table   table
	writer  *parquet.GenericWriter[any] // its rows have no Go type
	visitor *visitor

	batch          [][]parquet.Value // by column
	text           []byte            // that the batch's values point into
	batched, group amount
}

type amount struct{ rows, bytes int }

// ParquetWriter returns a consumer that writes to w. The selection must have fields.
func (s *Selection) ParquetWriter(w io.Writer) *ParquetWriter {
	pw := &ParquetWriter{table: s.table()}
	pw.batch = make([][]parquet.Value, len(pw.table))
	pw.writer = parquet.NewGenericWriter[any](w, pw.table.parquetSchema(), parquet.Compression(&parquet.Snappy))
	pw.visitor = s.visitor(false, pw.write)
	return pw
}

// orderedGroup keeps columns in the order given, where the library's own would sort them.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func (t table) parquetSchema() *parquet.Schema {
	root := orderedGroup{Group: parquet.Group{}}
	for _, c := range t {
		node := parquet.Optional(c.parquetLeaf())
		if c.list {
			node = parquet.List(node)
		}
		root.Group[c.name] = node
		root.fields = append(root.fields, parquet.Group{c.name: node}.Fields()...)
	}
	return parquet.NewSchema("events", root)
}

// parquetLeaf and [ParquetWriter.value] must agree.
func (c *column) parquetLeaf() parquet.Node {
	switch t := c.kind; {
	case len(t.Enums) > 0, t.Stringlike() && t.Kind != dec.KindBytes:
		return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	case t.Kind == dec.KindBytes:
		return parquet.Leaf(parquet.ByteArrayType)
	case t.Kind == dec.KindBool:
		return parquet.Leaf(parquet.BooleanType)
	case t.Seconds:
		return parquet.Leaf(parquet.DoubleType)
	case c.name == "frame.epoch":
		// Readers keep the nanoseconds only of a time that has no zone.
		return parquet.TimestampAdjusted(parquet.Nanosecond, false)
	case t.Bits == 64 && !t.Signed:
		return parquet.Uint(64)
	}
	return parquet.Int(64)
}

func (w *ParquetWriter) value(c *column, v dec.Value) parquet.Value {
	start := len(w.text)
	switch t := &c.kind; {
	case len(t.Enums) > 0:
		w.text = dec.AppendNatural(w.text, c.typed(v))
	case t.Kind == dec.KindBool:
		return parquet.BooleanValue(v.Num != 0)
	case t.Seconds:
		ns := int64(v.Num)
		if ns > 1<<53 { // a float64 would round it before the division
			return parquet.DoubleValue(float64(ns/1e9) + float64(ns%1e9)/1e9)
		}
		return parquet.DoubleValue(float64(ns) / 1e9)
	case t.Numeric():
		return parquet.Int64Value(int64(v.Num))
	case t.Kind == dec.KindBytes:
		w.text = append(w.text, v.Bytes...)
	case t.Kind == dec.KindText:
		w.text = append(w.text, bytes.ToValidUTF8(v.Bytes, []byte(string(utf8.RuneError)))...)
	default:
		w.text = dec.AppendRaw(w.text, v)
	}
	return parquet.ByteArrayValue(w.text[start:])
}

// appendCell appends a column's values with Parquet's levels. The first says whether a value goes on with a
// list, and the second how much of it is there: nothing, a place in a list, or the value too.
func (w *ParquetWriter) appendCell(out []parquet.Value, index int, p *dec.Packet) []parquet.Value {
	c := w.table[index]
	if !c.list {
		if v := c.one(p); v.State == dec.Known {
			return append(out, w.value(c, v).Level(0, 1, index))
		}
		return append(out, parquet.NullValue().Level(0, 0, index))
	}
	values := c.getter.All(p)
	if len(values) == 0 {
		return append(out, parquet.NullValue().Level(0, 0, index))
	}
	w.batched.bytes += 8 * len(values)
	for i, v := range values {
		if v.State == dec.Known {
			out = append(out, w.value(c, v).Level(min(i, 1), 2, index))
		} else {
			out = append(out, parquet.NullValue().Level(min(i, 1), 1, index))
		}
	}
	return out
}

func (w *ParquetWriter) write(p *dec.Packet) error {
	for i := range w.batch {
		w.batch[i] = w.appendCell(w.batch[i], i, p)
	}
	w.batched.rows++
	if w.batched.rows < batchRows && w.batched.bytes+len(w.text) < batchBytes {
		return nil
	}
	return w.endBatch()
}

func (w *ParquetWriter) endBatch() error {
	if w.batched.rows == 0 {
		return nil
	}
	for i, column := range w.writer.ColumnWriters() {
		if _, err := column.WriteRowValues(w.batch[i]); err != nil {
			return err
		}
		w.batch[i] = w.batch[i][:0]
	}
	w.group.rows += w.batched.rows
	w.group.bytes += w.batched.bytes + len(w.text)
	w.batched, w.text = amount{}, w.text[:0]
	if w.group.rows < groupRows && w.group.bytes < groupBytes {
		return nil
	}
	w.group = amount{}
	return w.writer.Flush()
}

// Start implements [runtime.Consumer].
func (w *ParquetWriter) Start(run *runtime.Run) error {
	if len(w.table) == 0 {
		return errors.New("a Parquet file needs columns; name them with -e")
	}
	return w.visitor.Start(run)
}

// Finish implements [runtime.Consumer].
func (w *ParquetWriter) Finish(runtime.Summary) error {
	if err := w.endBatch(); err != nil {
		return err
	}
	return w.writer.Close()
}

// Matched counts the rows, once the run has ended.
func (w *ParquetWriter) Matched() int { return w.visitor.Matched() }

// Notes tells of values that the columns had no room for.
func (w *ParquetWriter) Notes() []string { return w.table.notes() }
