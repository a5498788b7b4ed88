//! What extends the API server: CRDs, API services and webhooks.

use crate::json::{Json, items, text};
use crate::model::annotations::CA_INJECTION_ANNOTATIONS;
use crate::model::object::Object;
use crate::model::reference::ObjectKey;

/// A CRD, an APIService or a webhook configuration.
#[derive(Clone, Copy)]
pub struct Extension<'a>(pub &'a Object);

impl<'a> Extension<'a> {
    /// Each place where it says how the API server reaches another server.
    fn connections(self) -> impl Iterator<Item = &'a Json> {
        let spec = self.0.spec();
        let webhooks = items(&self.0.json()["webhooks"]).iter().map(|webhook| &webhook["clientConfig"]);
        let mut connections: Vec<_> = webhooks.chain([&spec["conversion"]["webhook"]["clientConfig"]]).collect();
        // An APIService has these fields in the spec itself.
        if spec["service"].is_object() && spec["insecureSkipTLSVerify"] != true {
            connections.push(spec);
        }
        connections.into_iter().filter(|connection| connection.is_object())
    }

    /// The Services that the API server calls for it.
    pub fn services(self) -> Vec<ObjectKey> {
        let services = self.connections().map(|connection| &connection["service"]).chain([&self.0.spec()["service"]]);
        let key =
            |service: &Json| ObjectKey::new("", "Service", Some(text(&service["namespace"])), text(&service["name"]));
        services.filter(|service| service.is_object()).map(key).collect()
    }

    /// The annotation that promises a `caBundle` which is not there yet.
    pub fn awaited_injection(self) -> Option<&'static str> {
        if self.connections().all(|connection| !text(&connection["caBundle"]).is_empty()) {
            return None;
        }
        let is_set = |key: &&str| !matches!(text(&self.0.annotations()[key]), "" | "false");
        CA_INJECTION_ANNOTATIONS.into_iter().find(is_set)
    }
}

/// What `kubectl get` shows of a custom resource.
pub struct Column<'a> {
    pub heading: &'a str,
    pub path: &'a str,
}

/// The columns that show a field of the status, for this version of a CRD's objects.
pub fn status_columns<'a>(definition: &'a Object, version: &str) -> impl Iterator<Item = Column<'a>> {
    let version =
        items(&definition.spec()["versions"]).iter().find(|entry| entry["name"] == version).unwrap_or(&Json::Null);
    let columns = items(&version["additionalPrinterColumns"]).iter();
    let columns = columns.map(|column| Column { heading: text(&column["name"]), path: text(&column["jsonPath"]) });
    columns.filter(|column| column.path.starts_with(".status"))
}
