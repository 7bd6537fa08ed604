package argoapi

import "fmt"

// Promoting reports an automated sync that another controller has asked for under its own name, and that has yet to end.
// Kargo's automatic promotions are such, and the syncs of RollingSync. The admission policy lets them pass, but a hold's window does not.
func (s *OperationState) Promoting() bool {
	return s.AutoSyncing() && s.Operation.InitiatedBy.Username != ""
}

// DescribeBlockedSync is a sentence about an automated sync that a hold's window blocks. The window would block its termination too.
func (a *Application) DescribeBlockedSync() string {
	const drop = `kubectl -n %s patch application %s --type merge -p '{"operation":null,"status":{"operationState":null}}'`
	return fmt.Sprintf("the hold blocks a sync of %s by %s; take the app out of the hold, or drop that sync with `"+drop+"`",
		a.ID(), a.LastOperation().Initiator(), a.Namespace, a.Name)
}
