// Package runtime runs Starlark scripts over traces. It knows no protocol: package
// stdlib gives an [Engine] that knows InfiniBand and RoCE.
//
// An [Engine] compiles scripts. A [Script] never changes, so it may judge any
// number of traces, at the same time too; each run has its own state.
//
// [Engine.Run] reads a trace once for any number of consumers. These are its short forms:
//
//   - [Script.Verify] judges a trace, and gives a [Result] with its findings.
//   - [Script.Record] keeps the frames around a trigger, and gives a [RecordResult].
//   - [Engine.Scan] visits the events that a [Query] chooses.
//
// [Engine.RunTests] runs the tests of *_test.star files, and [Engine.Lint] finds mistakes without a trace.
package runtime
