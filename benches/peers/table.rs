//! The results, with a row for each job and a column for each contestant.

use std::collections::HashMap;
use std::fmt;

/// Prints as Markdown. Rows and columns appear in the order of their first cells.
#[derive(Default)]
pub struct Table {
    rows: Vec<String>,
    columns: Vec<String>,
    cells: HashMap<(usize, usize), String>,
}

impl Table {
    /// Fills a cell, unless it has been filled before.
    pub fn set(&mut self, row: &str, column: &str, text: String) {
        let at = (position(&mut self.rows, row), position(&mut self.columns, column));
        self.cells.entry(at).or_insert(text);
    }
}

fn position(names: &mut Vec<String>, name: &str) -> usize {
    names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.to_owned());
        names.len() - 1
    })
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| input | {} |", self.columns.join(" | "))?;
        writeln!(f, "|---|{}", "---|".repeat(self.columns.len()))?;
        for (row, name) in self.rows.iter().enumerate() {
            let cell = |column| self.cells.get(&(row, column)).map_or("", String::as_str);
            let cells: Vec<_> = (0..self.columns.len()).map(cell).collect();
            writeln!(f, "| {name} | {} |", cells.join(" | "))?;
        }
        Ok(())
    }
}
