// Package migrate has, in its folders, all that opens what earlier releases have stored.
//
//	records     a status with no ledger, from 0.1 and 0.2
//	configmaps  the history and the plans of 0.2
//	ledger      a ledger with no version, from 0.3
package migrate
