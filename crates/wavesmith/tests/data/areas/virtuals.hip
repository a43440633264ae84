struct Shape {
  int sides = 0;
  FN virtual int area() const = 0;
  FN virtual Shape *self() { return this; }
  FN virtual ~Shape() {}
};
struct Named {
  char letter = 'n';
  FN virtual char name() { return letter; }
};
struct Square : Named, Shape {
  int edge, *destroyed;
  FN Square(int edge, int *destroyed) : edge(edge), destroyed(destroyed) {}
  FN int area() const override { return edge * edge; }
  FN Square *self() override { return this; }
  FN ~Square() { ++*destroyed; }
};

struct Top {
  int value;
  FN Top(int value) : value(value) {}
  FN virtual int level() { return 0; }
};
struct Left : virtual Top {
  int seen;
  FN Left() : Top(1), seen(level() + 10 * value) {}
  FN int level() override { return 1; }
};
struct Right : virtual Top {
  FN Right() : Top(2) {}
};
struct Bottom : Right, Left {
  FN Bottom() : Top(3) {}
  FN int level() override { return 2 + value; }
};
FN int level_of(Top &top) { return top.level(); }
FN Top *top_of(Left *left) { return left; }

KERNEL {
  int destroyed = 0;
  {
    Square square(one + 2, &destroyed);
    Shape *shape = &square, *none = static_cast<Square *>(one ? nullptr : &square);
    CHECK(shape->area() == 9 && square.name() == 'n');
    CHECK(shape->self() == shape && (void *)shape != &square);
    CHECK(static_cast<Square *>(shape) == &square && none == nullptr);
  }
  CHECK(destroyed == 1);
  Left left;
  Bottom bottom;
  CHECK(left.seen == 11 && bottom.seen == 31);
  CHECK(level_of(left) == 1 && level_of(bottom) == 5);
  CHECK(top_of(&bottom)->value == 3 && top_of(nullptr) == nullptr);
}
