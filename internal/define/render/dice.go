package render

import (
	"fmt"
	"reflect"
	"sync"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

var (
	randomFunctions = []string{
		"randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes", "randInt", "uuidv4", "shuffle",
		"bcrypt", "htpasswd", "encryptAES", "genPrivateKey",
	}
	// certificateFunctions take up to a second, and nothing here depends on what a certificate says.
	certificateFunctions = []string{
		"genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
	}
)

// newDice returns the template functions that depend on chance or the time, each throwing only once. Renderings that
// share dice differ only by their input, and those with different dice differ as two real ones would.
func newDice(now time.Time) template.FuncMap {
	original := sprig.TxtFuncMap()
	dice := template.FuncMap{"now": func() time.Time { return now }}
	for _, name := range randomFunctions {
		dice[name] = remember(original[name], func(args []reflect.Value) string { return fmt.Sprint(interfaces(args)) })
	}
	for _, name := range certificateFunctions {
		dice[name] = remember(original[name], func([]reflect.Value) string { return "" })
	}
	return dice
}

// remember wraps a function so that calls with the same key give the same results, unless it fails.
func remember(function any, keyOf func([]reflect.Value) string) any {
	var known sync.Map
	call := reflect.ValueOf(function)
	return reflect.MakeFunc(call.Type(), func(args []reflect.Value) []reflect.Value {
		key := keyOf(args)
		if results, found := known.Load(key); found {
			return results.([]reflect.Value)
		}
		results := call.Call(args)
		if _, failed := results[len(results)-1].Interface().(error); !failed {
			known.Store(key, results)
		}
		return results
	}).Interface()
}

func interfaces(args []reflect.Value) []any {
	plain := make([]any, len(args))
	for i, arg := range args {
		plain[i] = arg.Interface()
	}
	return plain
}
