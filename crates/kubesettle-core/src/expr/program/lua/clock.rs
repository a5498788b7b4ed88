//! All that Argo CD offers of `os`. It tells the cluster's time, in UTC.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Span, Timestamp};
use mlua::{IntoLua, Lua, Table};

pub fn library(lua: &Lua, now: Timestamp) -> mlua::Result<Table> {
    let time = move |_: &Lua, date: Option<Table>| date.map_or(Ok(now.as_second()), |date| seconds(&date));
    let date = move |lua: &Lua, (format, seconds): (Option<String>, Option<i64>)| {
        let time = seconds.map_or(Ok(now), Timestamp::from_second).map_err(mlua::Error::runtime)?;
        date(lua, format.as_deref().unwrap_or("%c").trim_start_matches('!'), time)
    };
    lua.create_table_from([("time", lua.create_function(time)?), ("date", lua.create_function(date)?)])
}

/// A field can be out of its range, as in `{day = 32}`.
fn seconds(date: &Table) -> mlua::Result<i64> {
    let field = |name: &str, default: i64| date.get::<Option<i32>>(name).map(|it| it.map_or(default, i64::from));
    let (year, month, day) = (field("year", 1970)?, field("month", 1)?, field("day", 1)?);
    let within_month = ((day - 1) * 24 + field("hour", 12)?) * 3600 + field("min", 0)? * 60 + field("sec", 0)?;
    let first = Span::new().try_months((year - 1970) * 12 + month - 1);
    let first = first.and_then(|months| DateTime::constant(1970, 1, 1, 0, 0, 0, 0).checked_add(months));
    Ok(first.and_then(|first| Offset::UTC.to_timestamp(first)).map_err(mlua::Error::runtime)?.as_second()
        + within_month)
}

fn date(lua: &Lua, format: &str, time: Timestamp) -> mlua::Result<mlua::Value> {
    const LONGEST_FORMAT: usize = 256;
    if format.len() > LONGEST_FORMAT {
        return Err(mlua::Error::runtime("the format of os.date is too long"));
    }
    if !format.starts_with("*t") {
        return jiff::fmt::strtime::format(format, time).map_err(mlua::Error::runtime)?.into_lua(lua);
    }
    let it = Offset::UTC.to_datetime(time);
    let small =
        [("month", it.month()), ("day", it.day()), ("hour", it.hour()), ("min", it.minute()), ("sec", it.second())];
    let small =
        small.into_iter().chain([("wday", it.weekday().to_sunday_one_offset())]).map(|(name, it)| (name, it.into()));
    let table = lua.create_table_from(small.chain([("year", it.year()), ("yday", it.day_of_year())]))?;
    table.set("isdst", false)?;
    table.into_lua(lua)
}
