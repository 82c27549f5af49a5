package slurm

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/hw"
)

// A stored file has one named value on each line, between these two.
// JSON would lose hidden fields, NaN and bytes that are not UTF-8; gob would
// turn empty lists and pointers to zero into nil. Each changes a report.
const (
	firstLine = "ibscript-slurm 1"
	lastLine  = "end"
)

const none = "none"

// save writes a file whole or not at all.
func save[T any](path string, value T) error {
	file, err := hw.CreateFile(path, true)
	if err != nil {
		return err
	}
	defer file.Abort()
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, firstLine)
	if err := encode(out, "", "Value", reflect.ValueOf(value)); err != nil {
		return err
	}
	fmt.Fprintln(out, lastLine)
	if err := out.Flush(); err != nil {
		return err
	}
	return file.Commit()
}

func encode(out *bufio.Writer, indent, name string, v reflect.Value) (err error) {
	line := func(text string) { fmt.Fprintf(out, "%s%s %s\n", indent, name, text) }
	switch kind := v.Kind(); {
	case !v.CanInterface():
		return fmt.Errorf("cannot store the unexported field %s", name)
	case kind == reflect.Struct:
		for i := 0; i < v.NumField() && err == nil; i++ {
			err = encode(out, indent, v.Type().Field(i).Name, v.Field(i))
		}
	case mayBeNil(v) && v.IsNil():
		line(none)
	case kind == reflect.Pointer:
		line("1")
		err = encode(out, indent+" ", "-", v.Elem())
	case kind == reflect.Slice:
		line(strconv.Itoa(v.Len()))
		for i := 0; i < v.Len() && err == nil; i++ {
			err = encode(out, indent+" ", "-", v.Index(i))
		}
	case kind == reflect.Map:
		line(strconv.Itoa(v.Len()))
		for entry := v.MapRange(); err == nil && entry.Next(); {
			err = errors.Join(encode(out, indent+" ", "key", entry.Key()), encode(out, indent+" ", "-", entry.Value()))
		}
	case kind == reflect.String:
		line(strconv.Quote(v.String()))
	case kind == reflect.Bool:
		line(strconv.FormatBool(v.Bool()))
	case v.CanInt():
		line(strconv.FormatInt(v.Int(), 10))
	case v.CanUint():
		line(strconv.FormatUint(v.Uint(), 10))
	case v.CanFloat():
		line(strconv.FormatFloat(v.Float(), 'g', -1, 64))
	default:
		return fmt.Errorf("cannot store %s, which is a %s", name, kind)
	}
	return err
}

func mayBeNil(v reflect.Value) bool {
	return v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice || v.Kind() == reflect.Map
}

// load reads what save wrote from the same type.
func load[T any](path string) (value T, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	rest, ok := strings.CutPrefix(string(text), firstLine+"\n")
	if !ok {
		return value, fmt.Errorf("%s is damaged, or from another version of ibscript", path)
	}
	if d := (decoder{rest}); d.decode("Value", reflect.ValueOf(&value).Elem()) != nil || d.rest != lastLine+"\n" {
		return *new(T), fmt.Errorf("%s is damaged", path)
	}
	return value, nil
}

type decoder struct{ rest string }

var errMisplaced = errors.New("another value was expected")

func (d *decoder) decode(name string, v reflect.Value) (err error) {
	if v.Kind() == reflect.Struct {
		for i := 0; i < v.NumField() && err == nil; i++ {
			err = d.decode(v.Type().Field(i).Name, v.Field(i))
		}
		return err
	}
	var line string
	line, d.rest, _ = strings.Cut(d.rest, "\n")
	text, ok := strings.CutPrefix(strings.TrimLeft(line, " "), name+" ")
	switch kind := v.Kind(); {
	case !ok || !v.CanSet():
		return errMisplaced
	case !mayBeNil(v):
		return parse(text, v)
	case text == none:
		return nil
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode("-", v.Elem())
	}
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 || count > len(d.rest) {
		return errMisplaced
	}
	if v.Kind() == reflect.Map {
		return d.decodeMap(v, count)
	}
	v.Set(reflect.MakeSlice(v.Type(), count, count))
	for i := 0; i < count && err == nil; i++ {
		err = d.decode("-", v.Index(i))
	}
	return err
}

func (d *decoder) decodeMap(v reflect.Value, count int) error {
	v.Set(reflect.MakeMap(v.Type()))
	for range count {
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		if err := errors.Join(d.decode("key", key), d.decode("-", value)); err != nil {
			return err
		}
		v.SetMapIndex(key, value)
	}
	return nil
}

func parse(text string, v reflect.Value) error {
	switch {
	case v.Kind() == reflect.String:
		s, err := strconv.Unquote(text)
		v.SetString(s)
		return err
	case v.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(text)
		v.SetBool(b)
		return err
	case v.CanInt():
		n, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
		return err
	case v.CanUint():
		n, err := strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(n)
		return err
	case v.CanFloat():
		f, err := strconv.ParseFloat(text, 64)
		v.SetFloat(f)
		return err
	}
	return errMisplaced
}
