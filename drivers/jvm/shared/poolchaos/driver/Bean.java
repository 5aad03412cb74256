package poolchaos.driver;

import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.json.JSONArray;

/** A library's configuration object, seen as named settings with JSON values. */
public final class Bean {
  /** What JSON can express. Of a setter's overloads, the earliest here is used. */
  private static final List<Class<?>> TYPES =
      Arrays.asList(
          long.class,
          int.class,
          Integer.class,
          byte.class,
          boolean.class,
          Boolean.class,
          String.class,
          Duration.class,
          Collection.class,
          List.class);

  private final Object target;
  private final Map<String, Class<?>> types = new TreeMap<>();
  private final Map<String, Method> setters = new HashMap<>();
  private final Map<String, Method> getters = new HashMap<>();

  public Bean(Object target) {
    this.target = target;
    for (Method method : target.getClass().getMethods()) {
      String name = method.getName();
      if (method.getParameterCount() == 1 && name.startsWith("set") && rank(method) >= 0) {
        setters.merge(property(name, 3), method, (a, b) -> rank(a) <= rank(b) ? a : b);
      } else if (method.getParameterCount() == 0 && name.startsWith("get")) {
        getters.put(property(name, 3), method);
      } else if (method.getParameterCount() == 0 && name.startsWith("is")) {
        getters.put(property(name, 2), method);
      }
    }
    setters.forEach((name, setter) -> types.put(name, setter.getParameterTypes()[0]));
  }

  /** For a library that has no such object. A setting has the type of its first value. */
  public Bean(Map<String, Object> values) {
    target = values;
    values.forEach((name, value) -> types.put(name, value.getClass()));
  }

  public Object target() {
    return target;
  }

  public Set<String> names() {
    return types.keySet();
  }

  /** "number", "flag", "duration", "list" or "text". */
  public String kind(String name) {
    Class<?> type = types.get(name);
    if (type == String.class || type == Duration.class) {
      return type == String.class ? "text" : "duration";
    }
    if (type == boolean.class || type == Boolean.class) {
      return "flag";
    }
    return Collection.class.isAssignableFrom(type) ? "list" : "number";
  }

  /** Throws IllegalArgumentException for a value of the wrong kind, or what the setter throws. */
  @SuppressWarnings("unchecked")
  public void set(String name, Object value) throws Exception {
    if (target instanceof Map) {
      ((Map<String, Object>) target).put(name, converted(name, value));
    } else {
      Reflection.call(target, setters.get(name), converted(name, value));
    }
  }

  /** The value as the setter takes it. */
  public Object converted(String name, Object value) {
    Class<?> type = types.get(name);
    if (type == Collection.class || type == List.class) {
      if (value instanceof JSONArray
          && ((JSONArray) value).toList().stream().allMatch(String.class::isInstance)) {
        return ((JSONArray) value).toList();
      }
      throw new IllegalArgumentException("expected a list of strings");
    }
    if (!(value instanceof String || value instanceof Number || value instanceof Boolean)) {
      throw new IllegalArgumentException("expected a string, a number, true or false");
    }
    return parse(type, value.toString());
  }

  /** Null if the library has no way to read it back. */
  public Object get(String name) {
    if (target instanceof Map) {
      return ((Map<?, ?>) target).get(name);
    }
    Method getter = getters.getOrDefault(name, getters.get(name + "Duration"));
    try {
      return getter == null ? null : Reflection.call(target, getter);
    } catch (Exception e) {
      return null; // Some getters exist only to satisfy DataSource, and throw.
    }
  }

  /** Zero if there is no such number. */
  public long number(String name) {
    Object value = get(name);
    return value instanceof Number ? ((Number) value).longValue() : 0;
  }

  static Object parse(Class<?> type, String text) {
    if (type == String.class) {
      return text;
    }
    if (type == boolean.class || type == Boolean.class) {
      if (text.equals("true") || text.equals("false")) {
        return Boolean.valueOf(text);
      }
      throw new IllegalArgumentException("expected true or false");
    }
    if (type == Duration.class) {
      try {
        return Duration.parse(text);
      } catch (DateTimeParseException e) {
        throw new IllegalArgumentException("expected an ISO 8601 duration, such as \"PT5S\"");
      }
    }
    try {
      BigDecimal number = new BigDecimal(text);
      if (type == long.class || type == Long.class) {
        return number.longValueExact();
      }
      return type == byte.class
          ? (Object) number.byteValueExact()
          : (Object) number.intValueExact();
    } catch (NumberFormatException | ArithmeticException e) {
      throw new IllegalArgumentException(
          "expected a whole number, in the library's own unit, that fits a Java "
              + type.getSimpleName());
    }
  }

  private static int rank(Method setter) {
    return TYPES.indexOf(setter.getParameterTypes()[0]);
  }

  private static String property(String method, int prefix) {
    return method.length() == prefix
        ? ""
        : Character.toLowerCase(method.charAt(prefix)) + method.substring(prefix + 1);
  }
}
