package main

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/chromedp/chromedp"
)

// newTab returns that of a new headless Chromium, which ends after a time, or when it is stopped.
func newTab(browser string, limit time.Duration, more ...chromedp.ExecAllocatorOption) (tab context.Context, stop func()) {
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], more) // the defaults stop background networking and sync
	options = append(options, chromedp.ExecPath(browser), chromedp.DisableGPU, chromedp.WindowSize(1360, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stopClock := context.WithTimeout(context.Background(), limit)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	tab, stopTab := chromedp.NewContext(ctx)
	return tab, func() {
		stopTab()
		stopBrowser()
		stopClock()
	}
}
