#include "os/c_locale.h"

#include <locale.h>

int call_in_c_locale(int (*action)(void *), void *argument) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), before = uselocale(plain);
    int result = action(argument);
    uselocale(before);
    freelocale(plain);
    return result;
}
