package junit_test

import (
	"log"
	"os"

	"github.com/ibscript/ibscript/report/junit"
	"github.com/ibscript/ibscript/runtime"
)

func ExampleWriteTraces() {
	// A result comes from runtime.Script.Verify.
	result := &runtime.Result{Path: "runs/a.pcap", Verdict: runtime.Pass, Complete: true, Frames: 2, Rules: []runtime.RuleResult{
		{ID: "cool", Exercised: 2},
		{ID: "dry"},
	}}
	if err := junit.WriteTraces(os.Stdout, runtime.NewReport(result)); err != nil {
		log.Fatal(err)
	}
	// Output:
	// <?xml version="1.0" encoding="UTF-8"?>
	// <testsuites tests="2" failures="0" errors="0">
	//   <testsuite name="runs/a.pcap" tests="2" failures="0" errors="0" skipped="1">
	//     <properties>
	//       <property name="verdict" value="pass"></property>
	//     </properties>
	//     <testcase name="cool" classname="runs.a_pcap"></testcase>
	//     <testcase name="dry" classname="runs.a_pcap">
	//       <skipped message="not exercised"></skipped>
	//     </testcase>
	//     <system-out>PASS: 2 frames, no findings</system-out>
	//   </testsuite>
	// </testsuites>
}
