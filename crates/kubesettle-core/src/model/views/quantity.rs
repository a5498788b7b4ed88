//! Quantities, which can be spelled in several ways.

use crate::json::Json;

/// The value of a quantity such as `1536Mi`, `2G` or `1e9`.
pub fn amount(quantity: &Json) -> Option<f64> {
    let quantity = quantity.as_str()?;
    let number = quantity.trim_end_matches(char::is_alphabetic);
    let unit = &quantity[number.len()..];
    let (prefix, base) = match unit.strip_suffix('i') {
        Some(prefix) => (prefix, 1024.0),
        None => (unit, 1000.0),
    };
    let power = match prefix {
        "n" => -3,
        "u" => -2,
        "m" => -1,
        "" => 0,
        "k" | "K" => 1,
        "M" => 2,
        "G" => 3,
        "T" => 4,
        "P" => 5,
        "E" => 6,
        _ => return None,
    };
    Some(number.parse::<f64>().ok()? * f64::powi(base, power))
}

#[cfg(test)]
mod tests {
    #[test]
    fn quantities_are_read_in_each_notation() {
        for (quantity, expected) in [
            ("1536Mi", Some(1.5 * 1024.0 * 1024.0 * 1024.0)),
            ("2G", Some(2e9)),
            ("1e3", Some(1e3)),
            ("1k", Some(1e3)),
            ("2000m", Some(2.0)),
            ("1X", None),
            ("Gi", None),
        ] {
            assert_eq!(super::amount(&quantity.into()), expected, "{quantity}");
        }
    }
}
