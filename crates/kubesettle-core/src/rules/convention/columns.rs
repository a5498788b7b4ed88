//! What a CRD's printer columns show of where its objects report that they are ready.

use super::conditions;
use super::conditions::Awaited;
use super::flags::flag;
use super::signal::{Meaning, Signal};
use super::states::{STATE_NAMES, of_state};
use super::words::{Rank, Vocabulary, Words};
use crate::Field;
use crate::expr::jsonpath::{Dialect, Path, Scanner};
use crate::model::object::Object;
use crate::model::views::extension::Column;

/// The type in a path such as `.status.conditions[?(@.type=="Ready")].status`.
fn condition_type<'a>(column: &Column<'a>) -> Option<&'a str> {
    let filter = column.path.strip_prefix(".status.conditions[")?;
    filter.split(['"', '\'']).nth(1).filter(|_| filter.contains(".type"))
}

/// The condition that best stands for the object, if a column shows one.
pub fn awaited_condition(columns: &[Column<'_>], vocabulary: &Vocabulary) -> Awaited {
    let ranked = columns.iter().filter_map(|column| {
        let name = condition_type(column)?;
        let by_heading = conditions::rank(column.heading, vocabulary).filter(|_| column.path.ends_with(".status"));
        Some((conditions::rank(name, vocabulary).into_iter().chain(by_heading).min()?, name))
    });
    let best = ranked.min_by_key(|(rank, _)| *rank);
    Awaited {
        names: Vec::from_iter(best.map(|(_, name)| name.to_owned())),
        are_conclusive: matches!(best, Some((Rank::Conclusive(_), _))),
    }
}

/// What the other columns say that are headed Ready, Status or the like.
pub fn of_object(object: &Object, columns: &[Column<'_>], vocabulary: &Vocabulary) -> Vec<Signal> {
    let signal = |column: &Column<'_>| {
        let heading = Words::of(column.heading);
        let is_flag = heading.has_only("ready healthy available");
        if condition_type(column).is_some() || heading.joined().is_empty() || !is_flag && !heading.has_only(STATE_NAMES)
        {
            return None;
        }
        let path = Path::read_relaxed(&mut Scanner::new(column.path, Dialect::ClientGo).ok()?).ok()?;
        let name = column.path.trim_start_matches('.');
        let Some(value) = path.find(object.json()).ok()?.first().map(|found| found.value) else {
            // A count of zero is left out, and so is a message while there is nothing to say.
            let may_stay_unset = object.spec()["replicas"] == 0 || Words::of(name).ends_in("message reason error");
            let statement = format!("no controller has set {name} yet, which its CRD shows as {}", column.heading);
            let field = Field { path: name.to_owned(), value: None };
            return (!may_stay_unset).then(|| Signal { statement, ..Signal::of_field(Meaning::Doubt, field) });
        };
        let meaning = match flag(value).filter(|_| is_flag) {
            Some(true) => Meaning::Good(vocabulary.rank(&heading)),
            Some(false) => Meaning::Veto,
            None => of_state(value.as_str()?, !Words::of(name).ends_in("message type"), vocabulary)?,
        };
        Some(Signal::of_field(meaning, Field::new(name, value)))
    };
    columns.iter().filter_map(signal).collect()
}
