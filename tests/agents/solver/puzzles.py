"""Published endgames of Dou Dizhu, with every winning move. Seat 0 is the landlord."""

# The hands, the seat on turn, the play that it must beat, and the winning moves.
ROWS = (
    ("3455KK 345522 -", 0, "", "4 5"),
    ("45577TTKK2 8AA -", 0, "", ""),
    ("45569TKA2 4588TJKB -", 0, "", "5"),
    ("355899KA2B 359TJJQQR -", 0, "", "9"),
    ("33334567TTAAAA 999JJBR -", 0, "", ""),
    ("45667789K2 469JJQA2R -", 0, "", "456789"),
    ("3455667TKA22 3455TJQKA2R -", 0, "", "T"),
    ("46899JKAA 3346TTJA2 -", 0, "", "6 8 J"),
    ("5566TJJQ 556JJR -", 0, "", "T"),
    ("37788TJJQ 599T2R -", 0, "", "T"),
    ("34499JQQ 445992B -", 0, "", "3"),
    ("3667889JJQ 33788T2R -", 0, "", "7"),
    ("66789TTJQQ 558TKKA -", 0, "", "66"),
    ("688KKBR 9 55677TJAA2", 2, "3", ""),
    ("334459JQQKK 33 44667789TA2", 0, "", "9"),
    ("55569KKR 66999K2 5622B", 0, "", "5556 KK"),
    ("88JJQA2 3358QA 355KB", 2, "", "3"),
    ("779KKB 459TTKKA 447R", 0, "", "9"),
    ("99JAAR 388889JJ 339JAAB", 0, "", "99"),
    ("48QQR 4JQ2 4779JJQ", 2, "", "9"),
)


def puzzles():
    for hands, turn, to_beat, winning in ROWS:
        position = {"game": "doudizhu", "landlord": 0, "turn": turn}
        position["hands"] = [hand.strip("-") for hand in hands.split()]
        position |= {"to_beat": to_beat, "to_beat_seat": (turn - 1) % 3} if to_beat else {}
        yield position, winning.split()
