//! Which cores a source says that its kernels are for.

use super::CoreType;

/// The type that all the marks in `text` agree on, and otherwise [`CoreType::AiCore`].
pub(super) fn declared_in(text: &str) -> CoreType {
    let mut marks = words(text).filter_map(|word| match word {
        "__vector__" | "KERNEL_TYPE_AIV_ONLY" => Some(CoreType::Vector),
        "__cube__" | "KERNEL_TYPE_AIC_ONLY" => Some(CoreType::Cube),
        "__mix__" | "KERNEL_TYPE_AICORE" => Some(CoreType::AiCore),
        _ => word.starts_with("KERNEL_TYPE_MIX_").then_some(CoreType::AiCore),
    });
    marks.next().filter(|&first| marks.all(|mark| mark == first)).unwrap_or(CoreType::AiCore)
}

/// The identifiers and numbers of C++ text, without those in comments and in one-line strings.
fn words(mut text: &str) -> impl Iterator<Item = &str> {
    let in_word = |character: char| character == '_' || character.is_alphanumeric();
    std::iter::from_fn(move || {
        loop {
            let first = text.chars().next()?;
            if in_word(first) {
                let word;
                (word, text) = text.split_at(text.find(|c| !in_word(c)).unwrap_or(text.len()));
                return Some(word);
            }
            let rest = &text[first.len_utf8()..];
            text = match (first, rest.chars().next()) {
                ('/', Some('/')) => rest.split_once('\n').map_or("", |(_, after)| after),
                ('/', Some('*')) => rest[1..].split_once("*/").map_or("", |(_, after)| after),
                ('"', _) => after_string(rest),
                _ => rest,
            };
        }
    })
}

/// What follows the closing quote, or the end of the line if there is no quote.
fn after_string(text: &str) -> &str {
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' | '\n' => break,
            '\\' => drop(characters.next()),
            _ => {}
        }
    }
    characters.as_str()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_marks_in_code_count_and_they_must_agree() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces = [
            ("__vector__", Some(CoreType::Vector)),
            ("KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);", Some(CoreType::Vector)),
            ("a / b; __cube__", Some(CoreType::Cube)),
            ("(KERNEL_TYPE_AIC_ONLY)", Some(CoreType::Cube)),
            ("__mix__(1, 2)", Some(CoreType::AiCore)),
            ("KERNEL_TYPE_MIX_AIC_1_2", Some(CoreType::AiCore)),
            ("__global__ __aicore__ my__cube__", None),
            ("// 向量 \" /* __cube__\n", None),
            ("/*/ __vector__ \n // \" */", None),
            (r#""/* \" __cube__ \\""#, None),
            ("'\"'\n", None),
            ("→ 1'000", None),
        ];
        for _ in 0..2000 {
            let pick = |_| pieces[random.usize(..pieces.len())];
            let (text, marks): (Vec<_>, Vec<_>) = (0..4).map(pick).unzip();
            let mut marks: Vec<_> = marks.into_iter().flatten().collect();
            marks.dedup();
            let (text, agreed) = (text.join(" "), marks.first().filter(|_| marks.len() == 1));
            assert_eq!(declared_in(&text), *agreed.unwrap_or(&CoreType::AiCore), "{text}");
            // Text that stops anywhere gives no words that it does not hold.
            for (end, _) in text.char_indices() {
                assert!(words(&text[..end]).map(str::len).sum::<usize>() <= end);
            }
        }
    }
}
