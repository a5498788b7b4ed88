//! The command after `wait --helm NAME --`, and the cluster and namespace in which it deploys.

use std::ffi::OsString;
use std::process::Command;
use std::{env, io};

use kubesettle::internal::is_helm;
use kubesettle::{Cluster, InputError};

use super::flags::connection::ConnectionFlags;

/// The words of a command. It is run as it is.
pub struct HelmCommand<'a> {
    pub program: &'a OsString,
    pub args: &'a [OsString],
}

impl HelmCommand<'_> {
    /// Unless `shares_stdout`, what it prints there goes to stderr, so that our stdout has only the format asked for.
    pub fn to_command(&self, shares_stdout: bool) -> Command {
        let mut command = Command::new(self.program);
        command.args(self.args);
        if !shares_stdout {
            command.stdout(io::stderr());
        }
        command
    }

    /// Refuses a command of Helm's that would add no revision to this release.
    pub fn check_deploys(&self, release: &str) -> Result<(), InputError> {
        let has = |word: &str| self.args.iter().any(|arg| arg == word);
        if is_helm(self.program) && !(has(release) && ["install", "upgrade", "rollback"].into_iter().any(has)) {
            return Err(InputError::new(format!(
                "the command must be helm install, upgrade or rollback of the release {release}"
            )));
        }
        Ok(())
    }

    /// Gives us Helm's kubeconfig, context and namespace where we have none, and refuses any that differ.
    ///
    /// Otherwise Helm would deploy to one place while we watch another. The arguments of a script are not read.
    pub fn use_its_connection(&self, ours: &mut ConnectionFlags) -> Result<(), InputError> {
        if !is_helm(self.program) {
            return Ok(());
        }
        let kubeconfig = self.flag(&["--kubeconfig"]);
        if kubeconfig.is_some() || ours.kubeconfig != variable("KUBECONFIG") {
            use_helms_setting("--kubeconfig", &mut ours.kubeconfig, kubeconfig)?;
        }
        let context = self.flag(&["--kube-context"]).or_else(|| variable("HELM_KUBECONTEXT"));
        use_helms_setting("--kube-context", &mut ours.context, context)?;
        let of_context = || Some(Cluster::new(&ours.options()).ok()?.default_namespace().to_owned());
        match self.flag(&["--namespace", "-n"]).or_else(|| variable("HELM_NAMESPACE")).or_else(of_context) {
            Some(namespace) => use_helms_setting("--namespace", &mut ours.namespace, Some(namespace)),
            // The error in the kubeconfig is reported as for any command.
            None => Ok(()),
        }
    }

    /// The last value of the flag, in any of the forms that Helm takes.
    fn flag(&self, names: &[&str]) -> Option<String> {
        let mut args = self.args.iter().map(|arg| arg.to_string_lossy()).take_while(|arg| arg != "--");
        let mut value = None;
        while let Some(arg) = args.next() {
            for name in names {
                let is_short = !name.starts_with("--");
                match arg.strip_prefix(name) {
                    Some("") => value = args.next().map(String::from),
                    Some(rest) if rest.starts_with('=') => value = Some(rest[1..].to_owned()),
                    Some(rest) if is_short => value = Some(rest.to_owned()),
                    _ => {}
                }
            }
        }
        value.filter(|value| !value.is_empty())
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Sets ours to Helm's value, or refuses if the user has given us another. `flag` is Helm's name for the setting.
fn use_helms_setting(flag: &str, ours: &mut Option<String>, helms: Option<String>) -> Result<(), InputError> {
    if ours.as_ref().is_some_and(|own| !own.is_empty()) && *ours != helms {
        return Err(InputError::new(format!(
            "Helm would not deploy where kubesettle watches, as its command is run as it is; give {flag} to Helm, and \
             kubesettle follows it"
        )));
    }
    *ours = helms;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_is_found_in_each_of_its_forms() {
        for (line, expected) in [
            ("upgrade web . -n shop", Some("shop")),
            ("-nshop upgrade", Some("shop")),
            ("-n=first --namespace last", Some("last")),
            ("--namespace=shop --namespace-other x", Some("shop")),
            ("--no-hooks --create-namespace -- -nshop", None),
            ("upgrade -n", None),
        ] {
            let args: Vec<_> = line.split(' ').map(OsString::from).collect();
            let found = HelmCommand { program: &"helm".into(), args: &args }.flag(&["--namespace", "-n"]);
            assert_eq!(found.as_deref(), expected, "{line}");
        }
    }
}
