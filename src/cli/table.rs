//! Aligned columns for a terminal.

use anstyle::Style;

use super::printable;

/// Text from anywhere, and the style to show it in.
pub struct Cell(String, Style);

impl Cell {
    pub fn styled(text: impl ToString, style: Style) -> Self {
        Self(printable(&text.to_string()), style)
    }

    pub fn plain(text: impl ToString) -> Self {
        Self::styled(text, Style::new())
    }
}

/// One indented line a row. A column that is empty throughout takes no room.
pub fn lines<const N: usize>(rows: &[[Cell; N]]) -> Vec<String> {
    let length = |cell: &Cell| cell.0.chars().count();
    let width = |column| {
        rows.iter()
            .map(|row: &[Cell; N]| length(&row[column]))
            .max()
    };
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let line = |row: &[Cell; N]| {
        let (mut line, mut gap) = (String::new(), 2);
        for (cell @ Cell(text, style), width) in row.iter().zip(widths) {
            if !text.is_empty() {
                line += &format!("{}{style}{text}{style:#}", " ".repeat(gap));
                gap = 0;
            }
            if width > 0 {
                gap += width - length(cell) + 2;
            }
        }
        line
    };
    rows.iter().map(line).collect()
}
