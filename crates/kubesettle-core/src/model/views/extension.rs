//! What extends the API server: CRDs, API services and webhooks.

use crate::json::{Json, items, text};
use crate::model::object::Object;
use crate::model::reference::Link;

/// Each asks cert-manager or OpenShift to fill in the `caBundle`.
const INJECTION_ANNOTATIONS: [&str; 4] = [
    "cert-manager.io/inject-ca-from",
    "cert-manager.io/inject-ca-from-secret",
    "cert-manager.io/inject-apiserver-ca",
    "service.beta.openshift.io/inject-cabundle",
];

/// A CRD, an APIService or a webhook configuration.
#[derive(Clone, Copy)]
pub struct Extension<'a>(pub &'a Object);

impl<'a> Extension<'a> {
    /// Each place where it says how the API server reaches another server.
    fn connections(self) -> impl Iterator<Item = &'a Json> {
        let spec = self.0.spec();
        let webhooks = items(&self.0.json()["webhooks"]).iter().map(|webhook| &webhook["clientConfig"]);
        let own = Some(spec).filter(|spec| spec["service"].is_object() && spec["insecureSkipTLSVerify"] != true);
        webhooks.chain([&spec["conversion"]["webhook"]["clientConfig"]]).chain(own).filter(|it| it.is_object())
    }

    pub fn services(self) -> Vec<Link> {
        let services = self.connections().map(|it| &it["service"]).chain([&self.0.spec()["service"]]);
        let link = |service: &Json| Link {
            group: String::new(),
            kind: "Service".to_owned(),
            namespace: text(&service["namespace"]).to_owned(),
            name: text(&service["name"]).to_owned(),
        };
        services.filter(|service| service.is_object()).map(link).collect()
    }

    /// The annotation that promises a `caBundle` which is not there yet.
    pub fn awaited_injection(self) -> Option<&'static str> {
        let lacks_bundle = self.connections().any(|connection| text(&connection["caBundle"]).is_empty());
        let is_set = |key: &&str| !matches!(text(&self.0.annotations()[key]), "" | "false");
        INJECTION_ANNOTATIONS.into_iter().find(is_set).filter(|_| lacks_bundle)
    }
}

/// What `kubectl get` shows of a custom resource.
pub struct Column<'a> {
    pub heading: &'a str,
    pub path: &'a str,
}

/// Those on the status, for this version of a CRD's objects.
pub fn status_columns<'a>(definition: &'a Object, version: &str) -> impl Iterator<Item = Column<'a>> {
    let version = items(&definition.spec()["versions"]).iter().find(|it| it["name"] == version).unwrap_or(&Json::Null);
    let columns = items(&version["additionalPrinterColumns"]).iter();
    let columns = columns.map(|column| Column { heading: text(&column["name"]), path: text(&column["jsonPath"]) });
    columns.filter(|column| column.path.starts_with(".status"))
}
