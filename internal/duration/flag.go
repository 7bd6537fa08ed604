package duration

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"
)

// Flag is pflag's Duration, for what Parse reads.
func Flag(flags *pflag.FlagSet, name string, initial time.Duration, usage string) *time.Duration {
	target := new(time.Duration)
	FlagVar(flags, target, name, initial, usage)
	return target
}

// FlagVar is pflag's DurationVar, for what Parse reads.
func FlagVar(flags *pflag.FlagSet, target *time.Duration, name string, initial time.Duration, usage string) {
	*target = initial
	flags.Var((*flagValue)(target), name, usage)
}

type flagValue time.Duration

func (v *flagValue) String() string { return time.Duration(*v).String() }
func (v *flagValue) Type() string   { return "duration" }

func (v *flagValue) Set(text string) error {
	parsed, err := Parse(text)
	if err != nil {
		return fmt.Errorf("%w; write it as %s", err, Examples)
	}
	*v = flagValue(parsed)
	return nil
}
