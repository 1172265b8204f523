package ruletest

import (
	"go/types"
	"slices"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// ties lists the places where what the code does leaves a tie that a name breaks, with the cases that show it.
// These cases, and no others, change their default findings when every name is meaningless.
var ties = map[string][]string{
	"a method that gives no signal on which a loop leaves is its owner's stop if it is named so": {
		"donespin/watcher_closed_elsewhere", "doubleclose/cleared_and_not_tested", "stuckwait/close_cannot_end_loop",
		"unreachablestop/cancel_never_called", "unreachablestop/embedded_stop_hidden",
		"unreachablestop/ends_on_error_too", "unreachablestop/ends_only_on_failure",
		"unreachablestop/listener_of_two_kinds", "unreachablestop/one_of_two_servers", "unreachablestop/own_context_never_cancelled",
		"unreachablestop/points_back", "unreachablestop/release_of_everything", "unreachablestop/stop_is_told_how",
		"unreachablestop/stopped_only_when_replaced", "unreachablestop/task_is_not_followed",
	},
	"a function that waits once, or for a field, is its owner's whole run if it is named as a start": {
		"unguardedsend/feeder_outlives_loop", "unguardedsend/manager_errors", "unjoined/one_arm_skips_join",
		"unreachablestop/ok_failed_constructor_of_a_run", "unreachablestop/stopped_only_by_its_run",
	},
	"a guard that returns no error, or starts no goroutine, is against a second start if its method is named so": {
		"startedflag/embedded_flag", "startedflag/one_path", "startedflag/sibling",
		"startedflag/sibling_without_a_lock",
	},
	"unseen code that is given a signal runs until it comes if it is named as a start": {"unreachablestop/assumed_start"},
	"a flag with no lock that nothing sets is a state or an option by its name": {
		"startedflag/called_from_elsewhere", "startedflag/ok_test_hook",
	},
	"a method of an interface runs, stops or recovers if it is named so": {
		"donespin/ok_closed_after_run", "donespin/ok_pool_is_stopped_first",
		"unguardedsend/ok_released_by_a_caught_panic", "unguardedsend/wrapped_stream",
		"unreachablestop/run_is_not_waited_for",
	},
	"a handle's answer says that it is stopped already if the method is named so": {
		"unreachablestop/ok_skipped_unless_stopped",
	},
	"a type is there for tests if it is named as a mock": {"unreachablestop/leak_in_a_stand_in"},
}

// tieOf returns the tie that a case shows, or "".
func tieOf(name string) string {
	for tie, cases := range ties {
		if slices.Contains(cases, name) {
			return tie
		}
	}
	return ""
}

// isContract reports whether a framework prescribes a name, as it does Reconcile, so that it is never renamed.
func isContract(obj types.Object) bool {
	fn, ok := obj.(*types.Func)
	if !ok {
		return strings.HasSuffix(obj.Name(), "Request")
	}
	sig := fn.Signature()
	_, isKnown := known.Lookup(fn)
	isKnown = isKnown || fn.Name() == "SendMsg" || fn.Name() == "SetTrailer" // a gRPC stream is known by these
	stopsWatch := fn.Name() == "Stop" && sig.Recv() != nil && known.IsWatch(sig.Recv().Type())
	return isKnown || stopsWatch || known.ScheduleOf(fn.Name(), sig) != known.ScheduleOf("", sig)
}
