package main

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

// showRows measure the display of management traffic. Their traces are shorter, since the output is held in memory.
func showRows(frames int) []row {
	share := func(divisor int) tracegen.Spec { return tracegen.Management(max(frames/divisor, min(frames, 2000))) }
	headers := func(f tracegen.Facts) int { return f.HeaderSum }
	tids := func(f tracegen.Facts) int { return f.TIDSum }
	bigNodes := func(f tracegen.Facts) int { return f.BigNodes }

	ourFields, peerFields := []string{"show"}, append(tsharkTuning(), "-T", "fields")
	for _, names := range [][2]string{
		{"mgmt_class", "mgmtclass"}, {"method", "method"}, {"tid", "transactionid"}, {"attr_id", "attributeid"}, {"attr_mod", "attributemodifier"},
	} {
		ourFields, peerFields = append(ourFields, "-e", "mad."+names[0]), append(peerFields, "-e", "infiniband.mad."+names[1])
	}
	byUser := showCount("smp && acme_node.num_ports > 2")
	byUser.args = append(byUser.args, "-d", "acme_node.dec")

	return []row{
		{"show-fields", speedup{
			ours:    job{command{ibscript, ourFields, sumOfNumbers}, share(5), headers},
			peer:    job{command{tshark, peerFields, sumOfNumbers}, share(50), headers},
			atLeast: 30, slowPeer: true,
		}},
		{"show-tree", speedup{
			ours:    job{command{ibscript, []string{"show", "-V"}, sumAfter(" tid: ")}, share(25), tids},
			peer:    job{command{tshark, slices.Concat(tsharkTuning(), []string{"-V"}), sumAfter(" Transaction ID: ")}, share(250), tids},
			atLeast: 10, slowPeer: true,
		}},
		{"user-decoder", speedup{
			ours:    job{byUser, share(2), bigNodes},
			peer:    job{showCount("smp && node_info.num_ports > 2"), share(2), bigNodes},
			atLeast: 0.9,
		}},
	}
}

// sumOfNumbers adds up words in decimal or hex, wrapping around.
func sumOfNumbers(stdout []byte) (sum int, err error) {
	for word := range bytes.FieldsSeq(stdout) {
		n, err := strconv.ParseUint(string(word), 0, 64)
		if err != nil {
			return 0, fmt.Errorf("expected a number, got %.80q", word)
		}
		sum += int(n)
	}
	return sum, nil
}

// sumAfter adds up the numbers that end the lines with a label.
func sumAfter(label string) func([]byte) (int, error) {
	return func(stdout []byte) (int, error) {
		var numbers []byte
		for line := range bytes.Lines(stdout) {
			_, number, _ := bytes.Cut(line, []byte(label))
			numbers = append(numbers, number...)
		}
		return sumOfNumbers(numbers)
	}
}
