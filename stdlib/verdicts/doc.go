// Package verdicts holds tests only. They measure the shipped checks from outside, through the public API:
// healthy captures must pass, and captures of lost work or with a device's bug put in must not.
package verdicts
