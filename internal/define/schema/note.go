package schema

// Level says what a note is about.
type Level string

// The levels of notes.
const (
	// Widened: the API accepts more than the chart's schema does. Helm still checks the rest.
	Widened Level = "widened"
	// Open: the chart does not say what type a value has.
	Open Level = "open"
	// LeftOut: something of the chart's is not in the definition.
	LeftOut Level = "left out"
	// Untried: what an edit of a value does is not known.
	Untried Level = "not tried"
	// Locked: the schema limits how a value may change.
	Locked Level = "locked"
	// Fault: a definition that someone wrote is wrong about its chart.
	Fault Level = "error"
	// Warning: applications may not work until someone acts.
	Warning Level = "warning"
)

// Note is one finding for whoever reviews a definition.
type Note struct {
	Level Level
	// Subject is a value's path or an object's name. It is empty for the chart as a whole.
	Subject string
	Text    string
}
