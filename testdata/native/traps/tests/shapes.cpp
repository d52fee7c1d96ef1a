#include "shapes.hpp"

struct OnlyAdds {
    OnlyAdds operator+(OnlyAdds) const { return {}; }
};

int main()
{
    constexpr int sum = at_compile_time(3, 2);
    fails_in_one_unit(OnlyAdds{}, OnlyAdds{});
    also_in_a_test_object(0, 0);
    return !(sum == 5 && uses_them(3, 2) == 10 && sized() == 5);
}
