package poolchaos.jdbc;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** Reaches libraries by name, so that one build of the driver serves every version of them. */
final class Reflection {
  private Reflection() {}

  static Object create(String className) throws Exception {
    try {
      return Class.forName(className).getDeclaredConstructor().newInstance();
    } catch (InvocationTargetException e) {
      throw cause(e);
    }
  }

  static Object create(String className, String parameterClass, Object argument) throws Exception {
    try {
      return Class.forName(className)
          .getConstructor(Class.forName(parameterClass))
          .newInstance(argument);
    } catch (InvocationTargetException e) {
      throw cause(e);
    }
  }

  static Object call(Object target, String method) throws Exception {
    return call(target, target.getClass().getMethod(method));
  }

  /** Throws what the method threw. */
  static Object call(Object target, Method method, Object... arguments) throws Exception {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw cause(e);
    }
  }

  /** The value of a field, private or inherited; null if there is none. */
  static Object field(Object target, String name) throws IllegalAccessException {
    for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (field.getName().equals(name) && field.trySetAccessible()) {
          return field.get(target);
        }
      }
    }
    return null;
  }

  private static Exception cause(InvocationTargetException e) {
    if (e.getCause() instanceof Error error) {
      throw error;
    }
    return (Exception) e.getCause();
  }
}
