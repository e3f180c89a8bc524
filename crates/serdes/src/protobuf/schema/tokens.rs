//! The words, numbers, strings and signs of a `.proto`, and a cursor over them.

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token<'a> {
    Word(&'a str),
    Number(&'a str),
    /// Strings that follow one another are one.
    Text(Vec<u8>),
    Sign(char),
    End,
}

/// It starts with a line and a column.
pub(super) type Parsed<T> = Result<T, String>;

pub(super) struct Tokens<'a> {
    source: &'a str,
    /// With their offsets. The last is the end.
    all: Vec<(Token<'a>, usize)>,
    next: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str) -> Parsed<Self> {
        let (mut tokens, mut rest) = (Self { source, all: Vec::new(), next: 0 }, source);
        loop {
            rest = rest.trim_start();
            let offset = source.len() - rest.len();
            let token = take_token(&mut rest).map_err(|cause| tokens.mistake_at(offset, cause))?;
            match (token, tokens.all.last_mut()) {
                (None, _) => {}
                (Some(Token::Text(more)), Some((Token::Text(text), _))) => text.extend(more),
                (Some(Token::End), _) => {
                    tokens.all.push((Token::End, offset));
                    return Ok(tokens);
                }
                (Some(token), _) => tokens.all.push((token, offset)),
            }
        }
    }

    pub fn peek(&self, ahead: usize) -> &Token<'a> {
        &self.all[(self.next + ahead).min(self.all.len() - 1)].0
    }

    pub fn take(&mut self) -> Token<'a> {
        let token = self.peek(0).clone();
        self.next += usize::from(token != Token::End);
        token
    }

    /// Takes the next token if it is this sign.
    pub fn eat(&mut self, sign: char) -> bool {
        *self.peek(0) == Token::Sign(sign) && self.take() != Token::End
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        *self.peek(0) == Token::Word(word) && self.take() != Token::End
    }

    pub fn require(&mut self, sign: char) -> Parsed<()> {
        if self.eat(sign) { Ok(()) } else { Err(self.expected(&format!("'{sign}'"))) }
    }

    pub fn word(&mut self, what: &str) -> Parsed<&'a str> {
        let Token::Word(word) = *self.peek(0) else { return Err(self.expected(what)) };
        self.take();
        Ok(word)
    }

    pub fn text(&mut self, what: &str) -> Parsed<String> {
        let Token::Text(text) = self.peek(0).clone() else { return Err(self.expected(what)) };
        self.take();
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    pub fn number(&mut self, what: &str) -> Parsed<i32> {
        let sign = if self.eat('-') { -1 } else { 1 };
        let value = if let Token::Number(text) = self.peek(0) { integer(text) } else { None };
        let value = value.and_then(|value| i32::try_from(sign * i128::from(value)).ok());
        value.ok_or_else(|| self.expected(what)).inspect(|_| self.next += 1)
    }

    /// Such as `a.b` or `.a.b`.
    pub fn name(&mut self, what: &str) -> Parsed<String> {
        let mut name = String::from(if self.eat('.') { "." } else { "" }) + self.word(what)?;
        while self.eat('.') {
            name = name + "." + self.word(what)?;
        }
        Ok(name)
    }

    /// Takes a block whose `{` has been taken, and gives the tokens that lie in no brackets within it.
    pub fn rest_of_block(&mut self) -> Parsed<Vec<Token<'a>>> {
        let (mut outermost, mut braces, mut others) = (Vec::new(), 0_usize, 0_usize);
        loop {
            match self.take() {
                Token::End => return Err(self.expected("'}'")),
                Token::Sign('}') if braces == 0 => return Ok(outermost),
                Token::Sign('}') => braces -= 1,
                Token::Sign('{') => braces += 1,
                Token::Sign('<' | '[') => others += 1,
                Token::Sign('>' | ']') => others = others.saturating_sub(1),
                token if braces + others == 0 => outermost.push(token),
                _ => {}
            }
        }
    }

    pub fn expected(&self, what: &str) -> String {
        let found = match self.peek(0) {
            Token::Word(text) | Token::Number(text) => format!("'{text}'"),
            Token::Text(_) => "a string".to_owned(),
            Token::Sign(sign) => format!("{sign:?}"),
            Token::End => "the end of the file".to_owned(),
        };
        self.mistake(&format!("expected {what}, but found {found}"))
    }

    /// At the next token.
    pub fn mistake(&self, cause: &str) -> String {
        self.mistake_at(self.all[self.next].1, cause)
    }

    fn mistake_at(&self, offset: usize, cause: &str) -> String {
        let lines = || self.source[..offset].rsplit('\n');
        format!("{}:{}: {cause}", lines().count(), lines().next().map_or(0, |line| line.chars().count()) + 1)
    }
}

/// `None` for a comment.
fn take_token<'a>(rest: &mut &'a str) -> Result<Option<Token<'a>>, &'static str> {
    let (text, bytes) = (*rest, rest.as_bytes());
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let (token, size) = match bytes {
        [b'/', b'/', ..] => (None, text.find('\n').unwrap_or(text.len())),
        [b'/', b'*', ..] => (None, text[2..].find("*/").ok_or("a comment has no end")? + 4),
        [quote @ (b'"' | b'\''), inside @ ..] => {
            let mut is_escaped = false;
            let end = inside.iter().take_while(|byte| **byte != b'\n').position(|byte| {
                let ends = byte == quote && !is_escaped;
                is_escaped = *byte == b'\\' && !is_escaped;
                ends
            });
            let end = end.ok_or("a string has no end on its line")?;
            (Some(Token::Text(unescaped(&inside[..end]).ok_or("a string has a bad escape")?)), end + 2)
        }
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let is_hex = matches!(bytes, [b'0', b'x' | b'X', ..]);
            let goes_on = |pair: &&[u8]| {
                is_letter(&pair[1]) || pair[1] == b'.' || (!is_hex && matches!(pair, [b'e' | b'E', b'+' | b'-']))
            };
            let size = 1 + bytes.windows(2).take_while(goes_on).count();
            (Some(Token::Number(&text[..size])), size)
        }
        [first, ..] if is_letter(first) => {
            let size = bytes.iter().take_while(|byte| is_letter(byte)).count();
            (Some(Token::Word(&text[..size])), size)
        }
        _ => text.chars().next().map_or((Some(Token::End), 0), |sign| (Some(Token::Sign(sign)), sign.len_utf8())),
    };
    *rest = &text[size..];
    Ok(token)
}

/// In decimal, octal or hex.
pub(super) fn integer(text: &str) -> Option<u64> {
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&text[2..], 16),
        [b'0', _, ..] => u64::from_str_radix(&text[1..], 8),
        _ => text.parse(),
    }
    .ok()
}

/// With C's escapes undone.
pub(super) fn unescaped(mut text: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(&byte) = text.split_off_first() {
        if byte != b'\\' {
            bytes.push(byte);
            continue;
        }
        if text.first()?.is_ascii_digit() {
            bytes.push(digits(&mut text, 8, 1..=3)? as u8);
            continue;
        }
        match *text.split_off_first()? {
            b'x' | b'X' => bytes.push(digits(&mut text, 16, 1..=2)? as u8),
            b'U' => bytes.extend(char::from_u32(digits(&mut text, 16, 8..=8)?)?.to_string().bytes()),
            b'u' => {
                let mut units = vec![digits(&mut text, 16, 4..=4)? as u16];
                while let Some(more) = text.strip_prefix(b"\\u") {
                    text = more;
                    units.push(digits(&mut text, 16, 4..=4)? as u16);
                }
                for character in char::decode_utf16(units) {
                    match character.map_err(|lone| lone.unpaired_surrogate()) {
                        Ok(character) => bytes.extend(character.to_string().bytes()),
                        // As protoc writes it, though it is not UTF-8.
                        Err(unit) => {
                            bytes.extend([0xED, 0x80 | ((unit >> 6) as u8 & 0x3F), 0x80 | (unit as u8 & 0x3F)])
                        }
                    }
                }
            }
            letter => {
                bytes.push(b"\x07\x08\x0C\n\r\t\x0B\\?'\""[b"abfnrtv\\?'\"".iter().position(|it| *it == letter)?])
            }
        }
    }
    Some(bytes)
}

fn digits(text: &mut &[u8], base: u32, count: std::ops::RangeInclusive<usize>) -> Option<u32> {
    let digits = text.iter().take(*count.end()).map_while(|byte| char::from(*byte).to_digit(base));
    let (value, size) = digits.fold((0, 0), |(value, size), digit| (value * base + digit, size + 1));
    *text = &text[size..];
    count.contains(&size).then_some(value)
}
