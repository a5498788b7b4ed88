//! Nulls in a custom resource where its schema allows none.
//!
//! The server drops those from a create or an update, and refuses them in an apply. Any other null has a meaning, such
//! as unsetting a chart's value, so only the ones that the server names are removed.

use kubesettle_core::internal::json::{Json, text};

use crate::client::api::Failure;

/// Removes the nulls that the failure names, and returns whether there were any.
pub fn remove_refused(body: &mut Json, failure: &Failure) -> bool {
    let causes = failure.invalid_fields();
    let before = body.clone();
    for cause in causes {
        remove(body, &format!(".{}", text(&cause["field"])));
    }
    *body != before
}

/// `path` is the rest of a path such as `.spec.items[0].name`. A key can have dots, so each that fits is tried.
fn remove(value: &mut Json, path: &str) {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|name, field| {
            let rest = path.strip_prefix('.').and_then(|path| path.strip_prefix(name));
            let rest = rest.or_else(|| path.strip_prefix(&format!("[{name}]")));
            if let Some(rest) = rest {
                remove(field, rest);
            }
            !(rest == Some("") && field.is_null())
        });
    } else if let Some((index, rest)) = path.strip_prefix('[').and_then(|path| path.split_once(']'))
        && let Some(item) = index.parse().ok().and_then(|index: usize| value.as_array_mut()?.get_mut(index))
    {
        remove(item, rest);
    }
}
