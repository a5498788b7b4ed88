//! An interpreter with limits, whose scripts can reach nothing outside it.

use std::cell::RefCell;
use std::rc::Rc;

use jiff::Timestamp;
use mlua::chunk::ChunkMode;
use mlua::{HookTriggers, Lua, LuaOptions, LuaString, StdLib, Table, VmState};

use super::{clock, pattern};
use crate::expr::program::budget::Budget;
use crate::json::Json;

const MAX_STEPS: u64 = 10_000_000;
const MAX_BYTES: usize = 32 << 20;
/// Few, since one instruction can copy or compare megabytes.
const STEPS_BETWEEN_CHARGES: u32 = 8;

pub struct Sandbox {
    lua: Lua,
    globals: Table,
    budget: Rc<RefCell<Budget>>,
}

fn charge(budget: &RefCell<Budget>, steps: u64) -> mlua::Result<()> {
    if budget.borrow_mut().charge(steps) { Ok(()) } else { Err(mlua::Error::runtime("the budget is spent")) }
}

impl Sandbox {
    pub fn new(now: Timestamp) -> mlua::Result<Self> {
        let lua = Lua::new_with(StdLib::STRING | StdLib::TABLE | StdLib::MATH, LuaOptions::default())?;
        let budget = Rc::new(RefCell::new(Budget::of(MAX_STEPS)));
        let for_steps = budget.clone();
        let for_patterns = budget.clone();
        let for_hook = budget.clone();
        let spend = lua.create_function(move |_, steps: f64| charge(&for_steps, steps as u64))?;
        let charge_pattern = lua.create_function(
            move |_, (text, pattern, start, finds_all): (LuaString, LuaString, Option<isize>, bool)| {
                let max_steps = for_patterns.borrow().left();
                let steps =
                    pattern::steps(&text.as_bytes(), &pattern.as_bytes(), start.unwrap_or(1), finds_all, max_steps);
                charge(&for_patterns, steps)
            },
        )?;
        let globals = lua.load(include_str!("globals.lua")).set_name("=").call((
            spend,
            charge_pattern,
            clock::library(&lua, now)?,
        ))?;
        lua.set_hook(HookTriggers::new().every_nth_instruction(STEPS_BETWEEN_CHARGES), move |_, _| {
            charge(&for_hook, STEPS_BETWEEN_CHARGES.into()).map(|()| VmState::Continue)
        })?;
        Ok(Self { lua, globals, budget })
    }

    pub fn run(&self, name: &str, source: &str, object: &Json) -> mlua::Result<mlua::Value> {
        self.globals.set("obj", self.value(object)?)?;
        self.lua.set_memory_limit(self.lua.used_memory() + MAX_BYTES)?;
        self.lua.load(source).set_name(name).set_mode(ChunkMode::Text).set_environment(self.globals.clone()).call(())
    }

    pub fn is_spent(&self) -> bool {
        self.budget.borrow().left() == 0
    }

    /// As in Argo CD, null is nil, and a list has no hole where it had one.
    fn value(&self, json: &Json) -> mlua::Result<mlua::Value> {
        Ok(match json {
            Json::Null => mlua::Value::Nil,
            Json::Bool(flag) => mlua::Value::Boolean(*flag),
            Json::Number(number) => mlua::Value::Number(number.as_f64().unwrap_or(f64::NAN)),
            Json::String(text) => mlua::Value::String(self.lua.create_string(text.as_str())?),
            Json::Array(items) => {
                let table = self.lua.create_table()?;
                items.iter().try_for_each(|item| table.raw_push(self.value(item)?))?;
                mlua::Value::Table(table)
            }
            Json::Object(fields) => {
                let table = self.lua.create_table()?;
                fields.iter().try_for_each(|(name, field)| table.raw_set(name, self.value(field)?))?;
                mlua::Value::Table(table)
            }
        })
    }
}
