//! Appends numbers and modifiers to a string, several times faster than `write!`.

pub struct Text<'a>(pub &'a mut String);

impl Text<'_> {
    #[inline]
    pub fn push(&mut self, text: &str) -> &mut Self {
        self.0.push_str(text);
        self
    }

    #[inline]
    fn digit(&mut self, digit: u64) {
        self.0.push(char::from(b"0123456789abcdef"[digit as usize & 15] & 0x7f));
    }

    #[inline]
    pub fn decimal(&mut self, value: impl Into<i64>) -> &mut Self {
        let value = value.into();
        // Nearly every number is a register's.
        if let Ok(small @ ..1000) = u64::try_from(value) {
            if small >= 100 {
                self.digit(small / 100);
            }
            if small >= 10 {
                self.digit(small / 10 % 10);
            }
            self.digit(small % 10);
            return self;
        }
        self.long_decimal(value)
    }

    fn long_decimal(&mut self, value: i64) -> &mut Self {
        if value < 0 {
            self.0.push('-');
        }
        let mut rest = value.unsigned_abs();
        let mut digits = [0; 20];
        let mut count = 0;
        loop {
            digits[count] = (rest % 10) as u8;
            rest /= 10;
            count += 1;
            if rest == 0 {
                break;
            }
        }
        for digit in digits[..count].iter().rev() {
            self.digit((*digit).into());
        }
        self
    }

    pub fn hex(&mut self, value: impl Into<u64>) -> &mut Self {
        let value = value.into();
        self.push("0x");
        for nibble in (0..=value.max(1).ilog2() / 4).rev() {
            self.digit(value >> (4 * nibble));
        }
        self
    }

    pub fn signed_hex(&mut self, value: i32) -> &mut Self {
        self.push(if value < 0 { "-" } else { "" }).hex(value.unsigned_abs())
    }

    /// ` name`, if it is set.
    #[inline]
    pub fn flag(&mut self, name: &str, set: bool) -> &mut Self {
        if set { self.push(" ").push(name) } else { self }
    }

    /// ` name:`
    pub fn key(&mut self, name: &str) -> &mut Self {
        self.push(" ").push(name).push(":")
    }

    /// ` name:value`, unless the value is 0.
    #[inline]
    pub fn nonzero(&mut self, name: &str, value: impl Into<i64>) -> &mut Self {
        let value = value.into();
        if value != 0 { self.key(name).decimal(value) } else { self }
    }

    /// The name of `value`, or the number if it has none.
    pub fn choice(&mut self, names: &[&str], value: u8) -> &mut Self {
        match names.get(usize::from(value)) {
            Some(name) => self.push(name),
            None => self.decimal(value),
        }
    }

    /// `a,b,c`: the lowest `count` fields of `packed`, each `width` bits wide.
    pub fn fields(&mut self, packed: impl Into<u32>, width: usize, count: usize) -> &mut Self {
        let packed = packed.into();
        for index in 0..count {
            self.push(if index == 0 { "" } else { "," })
                .decimal(packed >> (index * width) & ((1 << width) - 1));
        }
        self
    }

    /// ` name:[a,b,c]`
    pub fn list(&mut self, name: &str, packed: impl Into<u32>, width: usize, count: usize) -> &mut Self {
        self.key(name).push("[").fields(packed, width, count).push("]")
    }
}
