//! Everything that talks to the cluster.
//!
//! | module | job |
//! | --- | --- |
//! | `connect` | Reads the kubeconfig, and provides connections and credentials |
//! | `api` | Builds and sends requests, classifies their failures and retries them. Also discovery |
//! | `resolve` | Finds the API resource for each manifest, and for each kind that the user names |
//! | `schema` | Finds unknown fields and wrong types before the first write |
//! | `check` | Finds out with dry runs whether any write of an apply would be refused, and what it would change |
//! | `write` | Applies, patches and deletes objects |
//! | `stream` | Lists and watches objects, and reads containers' logs |
//! | `contents` | Lists what would be deleted with a namespace or a CRD |
//! | `facts` | Reads what the consequences of a diff depend on |
//! | `config_readers` | Finds the containers that have read a changed ConfigMap or Secret at start |
//! | `pod_secrets` | Reads a pod's Secrets, so that their values can be redacted from its output |
//! | `release` | Keeps a release's record in Secrets, and reads its members |
//! | `helm` | Reads Helm's record of a release, and has `helm` render a chart |
//! | `gitops` | Finds the kinds of the members that Argo CD or Flux lists, and the objects of Flux's Helm releases |
//! | `git` | Asks `git` whether one commit contains another |
//! | `tunnel` | Forwards ports |
//! | `network` | Waits for a TCP or HTTP endpoint |

pub mod api;
pub mod check;
pub mod config_readers;
pub mod connect;
pub mod contents;
pub mod facts;
pub mod git;
pub mod gitops;
pub mod helm;
pub mod network;
pub mod pod_secrets;
pub mod release;
pub mod resolve;
pub mod schema;
pub mod stream;
pub mod tunnel;
pub mod write;
