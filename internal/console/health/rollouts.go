package health

import "github.com/chandler-io/chandler/internal/rollout"

// OfRollout sums up the rollout of a definition.
func OfRollout(progress rollout.Progress) State {
	state := State{Tone: Busy, Label: "Rolling out", Summary: progress.Text}
	switch {
	case progress.Done:
		state.Tone, state.Label = Good, "Rolled out"
	case progress.Stuck:
		state.Tone, state.Label = Bad, "Needs you"
	case progress.Paused:
		state.Tone, state.Label = Neutral, "Paused"
	}
	return state
}
