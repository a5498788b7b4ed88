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

/// The Unix time of a date table. A field can be out of its range, as in `{day = 32}`.
fn seconds(date: &Table) -> mlua::Result<i64> {
    let field = |name: &str, default: i64| date.get::<Option<i32>>(name).map(|value| value.map_or(default, i64::from));
    let year = field("year", 1970)?;
    let month = field("month", 1)?;
    let day = field("day", 1)?;
    let within_month = ((day - 1) * 24 + field("hour", 12)?) * 3600 + field("min", 0)? * 60 + field("sec", 0)?;
    let start_of_month = Span::new()
        .try_months((year - 1970) * 12 + month - 1)
        .and_then(|months| DateTime::constant(1970, 1, 1, 0, 0, 0, 0).checked_add(months))
        .and_then(|start| Offset::UTC.to_timestamp(start))
        .map_err(mlua::Error::runtime)?;
    Ok(start_of_month.as_second() + within_month)
}

fn date(lua: &Lua, format: &str, time: Timestamp) -> mlua::Result<mlua::Value> {
    const MAX_FORMAT_BYTES: usize = 256;
    if format.len() > MAX_FORMAT_BYTES {
        return Err(mlua::Error::runtime("the format of os.date is too long"));
    }
    if !format.starts_with("*t") {
        return jiff::fmt::strtime::format(format, time).map_err(mlua::Error::runtime)?.into_lua(lua);
    }
    let date = Offset::UTC.to_datetime(time);
    let table = lua.create_table_from([
        ("month", i16::from(date.month())),
        ("day", date.day().into()),
        ("hour", date.hour().into()),
        ("min", date.minute().into()),
        ("sec", date.second().into()),
        ("wday", date.weekday().to_sunday_one_offset().into()),
        ("year", date.year()),
        ("yday", date.day_of_year()),
    ])?;
    table.set("isdst", false)?;
    table.into_lua(lua)
}
