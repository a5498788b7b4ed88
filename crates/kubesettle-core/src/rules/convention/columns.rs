//! What a CRD's printer columns show of where its objects report that they are ready.

use super::conditions;
use super::conditions::Awaited;
use super::flags::flag;
use super::signal::{About, Meaning, Signal};
use super::states::{STATE_NAMES, of_state};
use super::vocabulary::{Rank, Vocabulary};
use super::words::Words;
use crate::Field;
use crate::expr::jsonpath::{Dialect, Path, Scanner};
use crate::model::object::Object;
use crate::model::views::extension::Column;

/// The type in a path such as `.status.conditions[?(@.type=="Ready")].status`.
fn condition_type<'a>(column: &Column<'a>) -> Option<&'a str> {
    let filter = column.path.strip_prefix(".status.conditions[")?;
    if !filter.contains(".type") {
        return None;
    }
    filter.split(['"', '\'']).nth(1)
}

/// The condition that best stands for the object, if a column shows one.
pub fn awaited_condition(columns: &[Column<'_>], vocabulary: &Vocabulary) -> Awaited {
    let ranked = columns.iter().filter_map(|column| {
        let name = condition_type(column)?;
        let shows_its_status = column.path.ends_with(".status");
        let by_heading = if shows_its_status { conditions::rank(column.heading, vocabulary) } else { None };
        Some((conditions::rank(name, vocabulary).into_iter().chain(by_heading).min()?, name))
    });
    let best = ranked.min_by_key(|(rank, _)| *rank);
    Awaited {
        names: Vec::from_iter(best.map(|(_, name)| name.to_owned())),
        are_conclusive: matches!(best, Some((Rank::Conclusive(_), _))),
    }
}

/// The signals of the columns that are headed Ready, Status or the like, and show no condition.
pub fn of_object(object: &Object, columns: &[Column<'_>], vocabulary: &Vocabulary) -> Vec<Signal> {
    columns.iter().filter_map(|column| of_column(object, column, vocabulary)).collect()
}

fn of_column(object: &Object, column: &Column<'_>, vocabulary: &Vocabulary) -> Option<Signal> {
    let heading = Words::of(column.heading);
    let is_flag = heading.has_only("ready healthy available");
    if condition_type(column).is_some() || heading.count() == 0 || !is_flag && !heading.has_only(STATE_NAMES) {
        return None;
    }
    let path = Path::read_relaxed(&mut Scanner::new(column.path, Dialect::ClientGo).ok()?).ok()?;
    let name = column.path.trim_start_matches('.');
    let Some(value) = path.find(object.json()).ok()?.first().map(|found| found.value) else {
        // A count of zero is left out, and so is a message while there is nothing to say.
        if object.spec()["replicas"] == 0 || Words::of(name).ends_in("message reason error") {
            return None;
        }
        let statement = format!("no controller has set {name} yet, which its CRD shows as {}", column.heading);
        let field = Field { path: name.to_owned(), value: None };
        return Some(Signal { statement, ..Signal::of_field(Meaning::PartNotReady, field) });
    };
    let meaning = match flag(value) {
        Some(true) if is_flag => Meaning::Good(vocabulary.rank(&heading)),
        Some(false) if is_flag => Meaning::NotReady,
        _ => {
            let about = if Words::of(name).ends_in("message type") { About::Part } else { About::Whole };
            of_state(value.as_str()?, about, vocabulary)?
        }
    };
    Some(Signal::of_field(meaning, Field::new(name, value)))
}
