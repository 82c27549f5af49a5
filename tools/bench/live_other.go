//go:build !linux

package main

func liveRows(int) []row { return []row{{"live-rate", needsLinux{}}, {"live-delay", needsLinux{}}} }

type needsLinux struct{}

func (needsLinux) measure(*bench) (result, error) { return result{}, skipped("needs Linux") }
