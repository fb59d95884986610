// X11's headers define Status as a macro for int, which would rename tabula::Status. An alias serves X11 as
// well. This has no include guard, since X11 may come between two of Tabula's headers.
#if defined(Status) && defined(X_PROTOCOL)
#undef Status
using Status = int;
#endif
