package logging

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
)

const timeLayout = "2006-01-02T15:04:05.000000Z07:00"

// handler writes an entry as one line: time, level, category, source position, message and attributes.
type handler struct {
	log      *Log
	category Category
	group    string // the prefix of keys
	attrs    []byte // as they are printed
}

// Enabled goes by the most verbose category, because the call itself may name any.
func (h *handler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= h.log.settings.Load().threshold
}

func (h *handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	with := h.clone()
	for _, attr := range attrs {
		with.add(h.group, attr)
	}
	return with
}

func (h *handler) WithGroup(name string) slog.Handler {
	with := h.clone()
	with.group = subgroup(h.group, name)
	return with
}

func (h *handler) Handle(_ context.Context, record slog.Record) error {
	entry := h.clone()
	for attr := range record.Attrs {
		entry.add(h.group, attr)
	}
	level, now := levelOf(record.Level), h.log.settings.Load()
	if level > cmp.Or(now.categories[entry.category], now.main) {
		return nil
	}
	h.log.write(fmt.Appendf(nil, "%s %-7s %-7s %s: %s%s\n", record.Time.Format(timeLayout), strings.ToUpper(level.String()),
		word(string(entry.category)), position(record.Source()), dec.Printable(record.Message), entry.attrs))
	return nil
}

func (h *handler) clone() *handler {
	clone := *h
	clone.attrs = slices.Clip(h.attrs)
	return &clone
}

func (h *handler) add(group string, attr slog.Attr) {
	switch value := attr.Value.Resolve(); {
	case value.Kind() == slog.KindGroup:
		for _, member := range value.Group() {
			h.add(subgroup(group, attr.Key), member)
		}
	case attr.Key == categoryKey:
		h.category = Category(value.String())
	case attr.Key == "":
	case value.Kind() == slog.KindTime:
		h.attrs = fmt.Appendf(h.attrs, " %s=%s", word(group+attr.Key), value.Time().Format(timeLayout))
	default:
		h.attrs = fmt.Appendf(h.attrs, " %s=%s", word(group+attr.Key), word(value.String()))
	}
}

func subgroup(group, name string) string {
	if name == "" {
		return group
	}
	return group + name + "."
}

// word quotes text that could pass for another attribute or line, or steer a terminal.
func word(text string) string {
	quoted := strconv.Quote(text)
	if text == "" || len(quoted) != len(text)+2 || strings.ContainsAny(text, " =") {
		return quoted
	}
	return text
}

func position(source *slog.Source) string {
	if source == nil || source.File == "" {
		return "-"
	}
	return fmt.Sprintf("%s/%s:%d", path.Base(path.Dir(source.File)), path.Base(source.File), source.Line)
}
