package live

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ibscript/ibscript/hw"
)

func open(ctx context.Context, names []string, options Options) (hw.Capture, error) {
	watcher, err := newLinkWatcher()
	if err != nil {
		return nil, fmt.Errorf("cannot list the network ports: %w", err)
	}
	c := &capture{watcher: watcher}
	c.end.Store(math.MaxInt64)
	c.forget = context.AfterFunc(ctx, func() { c.end.Store(time.Now().UnixNano()) })
	if err := c.open(names, options); err != nil {
		_ = c.Close() // the first error says more
		return nil, err
	}
	return c, nil
}

func (c *capture) open(names []string, options Options) error {
	all, err := c.watcher.list()
	if err != nil {
		return fmt.Errorf("cannot list the network ports: %w", err)
	}
	links, err := choose(all, names)
	if err != nil {
		return err
	}
	for channel, l := range links {
		p, err := openPort(l, channel, options)
		if err != nil {
			return err
		}
		c.ports, c.polled = append(c.ports, p), append(c.polled, unix.PollFd{Fd: int32(p.fd), Events: unix.POLLIN})
		if !l.up {
			c.watcher.add(change{channel: channel})
		}
	}
	for _, p := range c.ports {
		if err := p.listen(); err != nil {
			return fmt.Errorf("cannot listen on %s: %w", p.link.name, err)
		}
	}
	c.start = time.Now().UnixNano()
	go c.watcher.follow(links)
	return nil
}

// skipEarly passes over what one port heard before all were listening, which would be half a conversation.
func (c *capture) skipEarly() {
	var skipped hw.Frame
	for p, s := c.earliest(); s != nil && s.time() < c.start; p, s = c.earliest() {
		p.take(&skipped, s)
		c.releaseBatch(p)
	}
}

func choose(all map[int32]link, names []string) (chosen []link, err error) {
	byName := map[string]link{}
	var known []string
	for _, l := range all {
		if l.gone {
			continue
		}
		byName[l.name], known = l, append(known, l.name)
		for _, name := range l.altNames {
			byName[name] = l
		}
	}
	for _, name := range names {
		l, found := byName[name]
		if !found {
			slices.Sort(known)
			return nil, &UnknownPortError{Name: name, Ports: known}
		}
		earlier := slices.IndexFunc(chosen, func(other link) bool { return other.index == l.index })
		if earlier >= 0 {
			return nil, fmt.Errorf("one port is named twice, as %q and %q; once captures both directions", names[earlier], name)
		}
		chosen = append(chosen, l)
	}
	return chosen, nil
}

func (c *capture) Close() error {
	if c.failure == errClosed { //nolint:errorlint // never wrapped
		return nil
	}
	c.forget()
	err := c.watcher.socket.Close()
	for _, p := range c.ports {
		err = errors.Join(err, p.close())
	}
	c.failure = errClosed
	return err
}
