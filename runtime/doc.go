// Package runtime runs Starlark scripts over traces. It knows no protocol: package
// stdlib gives an [Engine] that knows InfiniBand and RoCE.
//
// An [Engine] compiles scripts. A [Script] is immutable, so it may verify any
// number of traces, at the same time too; each run has its own state.
package runtime
